package io.trino.server.mv.advisor;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.trino.server.mv.workload.Shape;
import io.trino.server.mv.workload.Shape.Equality;
import io.trino.server.mv.workload.Shape.Source;
import io.trino.server.mv.workload.Term;
import io.trino.server.mv.workload.UniqueNames;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.server.mv.expression.CanonicalPrinter.digest;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * Tables that are joined outward from the largest. A table is known by its role, which is the same in every query that joins it in the same way.
 *
 * @param roles each after those that it is joined to
 */
record Star(List<Role> roles)
{
    private static final String SELF = "";

    /**
     * @param on has this role on the right of each equality
     */
    record Role(String id, CatalogSchemaTableName table, boolean isLeftJoined, List<Equality> on)
    {
        Set<String> parents()
        {
            return on.stream().flatMap(equality -> equality.left().sources().stream()).collect(toImmutableSet());
        }
    }

    /**
     * @param roles the role's id for each source of the shape
     */
    record Rooted(Star star, Map<String, String> roles) {}

    /**
     * Empty unless equalities lead from the largest table to all others, each in a role of its own.
     */
    static Optional<Rooted> of(Shape shape, ToLongFunction<CatalogSchemaTableName> rows)
    {
        List<Source> waiting = new ArrayList<>(shape.sources());
        Map<String, String> ids = new HashMap<>();
        List<Role> roles = new ArrayList<>();
        Optional<Source> next = waiting.stream()
                .filter(source -> source.leftJoin().isEmpty())
                .max(comparingLong(source -> rows.applyAsLong(shape.tableOf(source))));
        while (next.isPresent()) {
            Source source = next.get();
            List<Equality> on = conditions(shape, source, ids.keySet()).stream()
                    .map(equality -> equality.withSources(id -> ids.getOrDefault(id, SELF)))
                    .sorted(comparing(Equality::toString))
                    .toList();
            String id = digest(Term.quote(shape.tableOf(source)) + on);
            if (ids.containsValue(id)) {
                return Optional.empty();
            }
            ids.put(source.id(), id);
            roles.add(new Role(
                    id,
                    shape.tableOf(source),
                    !source.leftJoin().isEmpty(),
                    on.stream().map(equality -> equality.withSources(other -> other.equals(SELF) ? id : other)).toList()));
            waiting.remove(source);
            next = waiting.stream()
                    .filter(other -> !conditions(shape, other, ids.keySet()).isEmpty())
                    .max(comparingLong(other -> rows.applyAsLong(shape.tableOf(other))));
        }
        int equalities = shape.joins().size() + shape.sources().stream().mapToInt(source -> source.leftJoin().size()).sum();
        boolean isWhole = waiting.isEmpty() && roles.stream().mapToInt(role -> role.on().size()).sum() == equalities;
        return Optional.of(new Rooted(new Star(roles), ids)).filter(_ -> isWhole);
    }

    private static List<Equality> conditions(Shape shape, Source source, Set<String> placed)
    {
        List<Equality> usable = (source.leftJoin().isEmpty() ? shape.joins() : source.leftJoin()).stream()
                .map(equality -> equality.left().sources().contains(source.id()) ? new Equality(equality.right(), equality.left()) : equality)
                .filter(equality -> equality.right().sources().contains(source.id()) && placed.containsAll(equality.left().sources()))
                .toList();
        return usable.size() < source.leftJoin().size() ? List.of() : usable;
    }

    Role fact()
    {
        return roles.getFirst();
    }

    List<CatalogSchemaTableName> tables()
    {
        return roles.stream().map(Role::table).distinct().toList();
    }

    Optional<Role> find(String id)
    {
        return roles.stream().filter(role -> role.id().equals(id)).findFirst();
    }

    boolean hasRolesOf(Star other)
    {
        return other.roles.stream().allMatch(role -> find(role.id()).isPresent());
    }

    /**
     * For a star with the same fact table. A join is inner if either has it so.
     */
    Star union(Star other)
    {
        Map<String, Role> all = new TreeMap<>();
        Iterables.concat(roles, other.roles).forEach(role -> all.merge(role.id(), role, (first, second) -> first.isLeftJoined() ? second : first));
        Map<String, Role> ordered = new LinkedHashMap<>();
        while (ordered.size() < all.size()) {
            all.values().stream().filter(role -> ordered.keySet().containsAll(role.parents())).forEach(role -> ordered.putIfAbsent(role.id(), role));
        }
        return new Star(List.copyOf(ordered.values()));
    }

    UnaryOperator<String> aliases()
    {
        UniqueNames names = new UniqueNames();
        Map<String, String> aliases = new HashMap<>();
        roles.forEach(role -> aliases.put(role.id(), names.take(role.table().getSchemaTableName().getTableName())));
        return id -> requireNonNull(aliases.get(id));
    }

    /**
     * @param sampling follows the fact table
     */
    String from(String sampling)
    {
        UnaryOperator<String> aliases = aliases();
        StringBuilder sql = new StringBuilder("FROM ").append(relation(fact())).append(sampling);
        for (Role role : roles.subList(1, roles.size())) {
            sql.append(role.isLeftJoined() ? "\nLEFT JOIN " : "\nJOIN ").append(relation(role))
                    .append(" ON ").append(Term.join(" AND ", Lists.transform(role.on(), Equality::term)).sql(aliases));
        }
        return sql.toString();
    }

    String relation(Role role)
    {
        return Term.quote(role.table()) + " AS " + Term.quote(aliases().apply(role.id()));
    }
}
