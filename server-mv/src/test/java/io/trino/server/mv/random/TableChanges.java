package io.trino.server.mv.random;

import io.trino.server.mv.random.Query.Source;
import io.trino.server.mv.random.Script.Settings;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.server.mv.random.Kind.INTEGER;
import static io.trino.server.mv.random.Kind.ROW;
import static io.trino.server.mv.random.Kind.TEXT;
import static io.trino.server.mv.random.Kind.VARIANT;
import static java.util.stream.Collectors.joining;

/**
 * Makes the statements that change one table. It has few kinds of columns, and few names for each kind, so that names come back.
 */
final class TableChanges
{
    private final Dice dice;
    private final Script script;
    private final Layouts layouts;
    private final String table;
    private final String id;
    private final List<Kind> kinds = new ArrayList<>(List.of(INTEGER, INTEGER, TEXT));
    private final int formatVersion;
    private int nextId;

    TableChanges(Dice dice, Script script, String table, int furtherKinds)
    {
        this.dice = dice;
        this.script = script;
        this.layouts = new Layouts(dice);
        this.table = table;
        this.id = table + "_id";
        List<Kind> storable = Arrays.stream(Kind.values()).filter(kind -> !kind.columnTypes().isEmpty() && !kinds.contains(kind)).toList();
        kinds.addAll(dice.shuffled(storable).subList(0, furtherKinds));
        // These have the most values that are equal and yet differ
        Kind favored = dice.pick(List.of(Kind.DOUBLE, Kind.ZONED));
        if (!kinds.contains(favored)) {
            kinds.add(favored);
        }
        formatVersion = kinds.contains(VARIANT) || dice.oneIn(2) ? 3 : 2;
    }

    String create()
    {
        List<String> columns = new ArrayList<>(List.of(id + " integer"));
        for (int index = 0; index < kinds.size(); index++) {
            Kind kind = kinds.get(index);
            columns.add(name(kind, index == 1 ? 2 : 1) + " " + dice.pick(kind.columnTypes()));
        }
        String partitioning = dice.oneIn(3) ? ", partitioning = ARRAY['%s']".formatted(name(dice.pick(List.of(INTEGER, TEXT)), 1)) : "";
        return "CREATE TABLE %s (%s) WITH (%s%s)".formatted(table, String.join(", ", columns), properties(), partitioning);
    }

    String insert(Result content, int rows)
    {
        return "INSERT INTO %s VALUES %s".formatted(table, String.join(", ", dice.several(rows, rows, () -> row(content))));
    }

    List<String> ofRows(Result content, Source source)
    {
        int rows = content.rows().size();
        String some = "%s %% 3 = %s".formatted(id, dice.below(3));
        int position = otherThanId(content);
        String column = content.names().get(position);
        Type type = content.types().get(position);
        Term current = source.columns().get(position);
        return List.of(switch (rows < 4 ? 0 : dice.below(8) + (rows > 10 ? 2 : 0)) {
            case 0, 1, 2 -> insert(content, 1 + dice.below(3));
            case 3, 4 -> "UPDATE %s SET %s = %s WHERE %s".formatted(table, column, value(column, type), some);
            case 5 -> "UPDATE %s SET %s = %s".formatted(table, column, twist(current, value(column, type)));
            case 6 -> "DELETE FROM %s WHERE %s".formatted(table, new Terms(dice, source.columns()).comparison(current).sql());
            default -> "DELETE FROM %s WHERE %s".formatted(table, some);
        });
    }

    // Keeps the value close to what it was, where a careless comparison would see no change
    private static String twist(Term column, String otherwise)
    {
        return switch (column.kind()) {
            case INTEGER, BIGINT, DECIMAL, WIDE, DOUBLE -> "-" + column.sql();
            case MAP -> "map_from_entries(reverse(map_entries(%s)))".formatted(column.sql());
            case ARRAY -> "reverse(%s)".formatted(column.sql());
            default -> otherwise;
        };
    }

    List<String> ofSchema(Result content)
            throws StatementFailure
    {
        int position = otherThanId(content);
        String column = content.names().get(position);
        Type type = content.types().get(position);
        Kind kind = Kind.of(column, type);
        Kind added = dice.pick(kinds);
        return switch (dice.below(16)) {
            case 0, 1, 2 -> List.of(add(content, unusedName(content, added), added));
            case 3 -> List.of(content.names().size() > 6 ? alter("DROP COLUMN " + column) : add(content, unusedName(content, added), added));
            case 4 -> List.of(alter("DROP COLUMN " + column), add(content, column, kind));
            case 5 -> List.of(rename(column, unusedName(content, kind)));
            case 6 -> swap(name(INTEGER, 1), name(INTEGER, 2));
            case 7, 8 -> widen(content);
            case 9 -> List.of(alter("SET PROPERTIES " + (dice.oneIn(3) && !kinds.contains(VARIANT) ? layouts.format() : layouts.partitioning(content))));
            case 10, 11, 12 -> List.of(replace(content));
            case 13, 14 -> List.of(rollback());
            default -> List.of(alter(dice.pick(
                    "EXECUTE optimize",
                    "EXECUTE expire_snapshots(retention_threshold => '0s', clean_expired_metadata => true)",
                    "EXECUTE expire_snapshots(retention_threshold => '7d', clean_expired_metadata => true)")));
        };
    }

    private String add(Result content, String column, Kind kind)
    {
        boolean hasDefault = formatVersion == 3 && (kind == INTEGER || kind == TEXT) && !dice.oneIn(3);
        return alter("ADD COLUMN %s %s%s%s".formatted(
                column,
                dice.pick(kind.columnTypes()),
                hasDefault ? " DEFAULT " + dice.pick(kind.literals()) : "",
                dice.pick("", "", " FIRST", " AFTER " + dice.pick(content.names()))));
    }

    private List<String> swap(String first, String second)
    {
        return List.of(rename(first, "swapped"), rename(second, first), rename("swapped", second));
    }

    // Or changes the fields of a row
    private List<String> widen(Result content)
    {
        for (int position : dice.shuffled(IntStream.range(0, content.names().size()).boxed().toList())) {
            String column = content.names().get(position);
            Type type = content.types().get(position);
            if (type instanceof RowType) {
                return dice.pick(List.of(
                        List.of(alter("ALTER COLUMN %s.a SET DATA TYPE bigint".formatted(column))),
                        List.of(alter("ADD COLUMN %s.d integer".formatted(column))),
                        List.of(alter("DROP COLUMN %s.a".formatted(column)), alter("ADD COLUMN %s.a integer".formatted(column))),
                        List.of(alter("RENAME COLUMN %s.a TO e".formatted(column)), alter("ADD COLUMN %s.a integer".formatted(column)))));
            }
            String wider = switch (type.getDisplayName()) {
                case "integer" -> "bigint";
                case "real" -> "double";
                case "decimal(9,2)" -> "decimal(20,2)";
                default -> "";
            };
            if (!wider.isEmpty() && dice.oneIn(2)) {
                return List.of(alter("ALTER COLUMN %s SET DATA TYPE %s".formatted(column, wider)));
            }
        }
        return List.of();
    }

    private String replace(Result content)
    {
        List<String> columns = new ArrayList<>();
        for (int index = 0; index < content.names().size(); index++) {
            String column = content.names().get(index);
            Kind kind = Kind.of(column, content.types().get(index));
            if (kind == TEXT && dice.oneIn(5)) {
                columns.add("length(%s) AS %s".formatted(column, column));
            }
            else if (!column.equals(id) && dice.oneIn(5)) {
                columns.add(value(column, content.types().get(index)) + " AS " + column);
            }
            else {
                columns.add(column);
            }
        }
        String partitioning = dice.oneIn(2) ? ", partitioning = ARRAY['%s']".formatted(name(dice.pick(List.of(INTEGER, TEXT)), 1)) : "";
        String items = String.join(", ", dice.oneIn(2) ? columns : dice.shuffled(columns));
        return "CREATE OR REPLACE TABLE %s WITH (%s%s) AS SELECT %s FROM %s".formatted(table, properties(), partitioning, items, table);
    }

    private String rollback()
            throws StatementFailure
    {
        List<List<Cell>> snapshots = script.read(Settings.PLAIN, "SELECT snapshot_id FROM \"%s$snapshots\" ORDER BY committed_at DESC".formatted(table)).rows();
        int age = Math.min(1 + dice.below(3), snapshots.size() - 1);
        return alter(
                "EXECUTE rollback_to_snapshot(%s /* %s before the newest in \"%s$snapshots\" */)".formatted(snapshots.get(age).getFirst().exact(), age, table));
    }

    private String row(Result content)
    {
        return IntStream.range(0, content.names().size())
                .mapToObj(index -> content.names().get(index).equals(id) ? String.valueOf(nextId++) : value(
                        content.names().get(index),
                        content.types().get(index)))
                .collect(joining(", ", "(", ")"));
    }

    private String value(String column, Type type)
    {
        Kind kind = Kind.of(column, type);
        String value = switch (dice.oneIn(8) ? "null" : type.getBaseName()) {
            case "null" -> "NULL";
            case "row" -> type.getTypeParameters().stream().map(field -> value(ROW.columnPrefix(), field)).collect(joining(", ", "ROW(", ")"));
            case "uuid" -> dice.pick("'00000000-0000-0000-0000-000000000001'", "'f0000000-0000-0000-8000-000000000000'");
            case "varbinary" -> dice.pick("X''", "X'00'", "X'ff00'");
            case "time" -> dice.pick("'00:00:00'", "'23:59:59.999999'");
            default -> dice.pick(kind.literals());
        };
        return "CAST(%s AS %s)".formatted(value, type.getDisplayName());
    }

    private String properties()
    {
        return "format_version = %s, %s".formatted(formatVersion, kinds.contains(VARIANT) ? "format = 'PARQUET'" : layouts.format());
    }

    private int otherThanId(Result content)
    {
        return dice.pick(IntStream.range(0, content.names().size()).filter(index -> !content.names().get(index).equals(id)).boxed().toList());
    }

    private String unusedName(Result content, Kind kind)
    {
        return IntStream.iterate(1, number -> number + 1)
                .mapToObj(number -> name(kind, number))
                .filter(name -> !content.names().contains(name))
                .findFirst().orElseThrow();
    }

    private String name(Kind kind, int number)
    {
        return table + "_" + kind.columnPrefix() + number;
    }

    private String rename(String from, String to)
    {
        return alter("RENAME COLUMN %s TO %s".formatted(from, to));
    }

    private String alter(String action)
    {
        return "ALTER TABLE %s %s".formatted(table, action);
    }
}
