package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Splitter;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import static java.lang.Math.max;
import static java.util.stream.Collectors.joining;

/**
 * Lays rows out in columns, as a Markdown table.
 */
public final class TextTable
{
    private static final Pattern NUMBER = Pattern.compile("-?[\\d.,]+( ?(×|ms|s))?");
    private static final Pattern WIDE_CHARACTER = Pattern.compile("[\\p{IsHan}\\p{IsHangul}\\p{IsEmoji_Presentation}\\u3000-\\u30ff\\uff01-\\uff60]");

    private TextTable() {}

    public static String format(List<String> header, List<? extends List<? extends @Nullable Object>> rows)
    {
        List<List<String>> lines = new ArrayList<>();
        lines.add(header);
        rows.forEach(row -> lines.addAll(toLines(row)));

        int[] widths = new int[header.size()];
        for (List<String> line : lines) {
            for (int column = 0; column < widths.length; column++) {
                widths[column] = max(widths[column], width(line.get(column)));
            }
        }
        lines.add(1, IntStream.of(widths).mapToObj("-"::repeat).toList());
        return lines.stream().map(line -> formatLine(line, widths)).collect(joining("\n"));
    }

    private static List<List<String>> toLines(List<? extends @Nullable Object> row)
    {
        List<List<String>> cells = new ArrayList<>();
        for (Object value : row) {
            cells.add(Splitter.on('\n').splitToList(value == null ? "NULL" : value.toString()));
        }
        int height = cells.stream().mapToInt(List::size).max().orElse(0);
        return IntStream.range(0, height)
                .mapToObj(line -> cells.stream().map(cell -> line < cell.size() ? cell.get(line) : "").toList())
                .toList();
    }

    private static String formatLine(List<String> cells, int[] widths)
    {
        StringJoiner line = new StringJoiner(" | ", "| ", " |");
        for (int column = 0; column < widths.length; column++) {
            String cell = cells.get(column);
            String padding = " ".repeat(widths[column] - width(cell));
            line.add(NUMBER.matcher(cell).matches() ? padding + cell : cell + padding);
        }
        return line.toString();
    }

    private static int width(String text)
    {
        return text.codePointCount(0, text.length()) + (int) WIDE_CHARACTER.matcher(text).results().count();
    }
}
