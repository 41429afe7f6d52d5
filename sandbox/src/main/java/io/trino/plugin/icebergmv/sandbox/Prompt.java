package io.trino.plugin.icebergmv.sandbox;

import java.io.Console;
import java.io.PrintWriter;
import java.util.regex.Pattern;

final class Prompt
{
    private static final Pattern QUIT = Pattern.compile("(?i)\\s*(quit|exit)\\s*;?\\s*");

    private Prompt() {}

    static void run(SqlClient client, Console console)
    {
        PrintWriter out = console.writer();
        out.println("Type SQL ending in a semicolon, or quit.");
        StatementBuffer buffer = new StatementBuffer();
        while (true) {
            String line = console.readLine(buffer.isEmpty() ? "sql> " : "  -> ");
            if (line == null || (buffer.isEmpty() && QUIT.matcher(line).matches())) {
                return;
            }
            for (String statement : buffer.add(line)) {
                try {
                    out.println(describe(client.run(statement)));
                }
                catch (SandboxException e) {
                    out.println(e.getMessage());
                }
                out.flush();
            }
        }
    }

    static String describe(QueryResult result)
    {
        long rows = result.updateCount().orElse(result.rows().size());
        String count = "%,d %s, ".formatted(rows, rows == 1 ? "row" : "rows");
        String time = "%.2f s".formatted(result.seconds());
        if (result.columns().isEmpty()) {
            return "(%s%s)".formatted(rows > 0 ? count : "", time);
        }
        return "%s\n(%s%s)".formatted(TextTable.format(result.columns(), result.rows()), count, time);
    }
}
