import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Runs one statement for each line of its input, until that ends. It answers with the column names, a line for each row, and an empty line.
 */
public final class SparkPrompt
{
    private SparkPrompt() {}

    public static void main(String[] arguments)
            throws IOException
    {
        PrintStream answers = new PrintStream(System.out, true, UTF_8);
        System.setOut(System.err);
        SparkSession spark = SparkSession.builder().getOrCreate();
        spark.sparkContext().setLogLevel("ERROR");
        BufferedReader statements = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String sql = statements.readLine(); sql != null; sql = statements.readLine()) {
            try {
                Dataset<Row> result = spark.sql(sql);
                Iterable<Row> rows = result.collectAsList();
                answers.println("columns: " + String.join(", ", result.columns()));
                rows.forEach(row -> answers.println("row: " + row.mkString(", ")));
            }
            catch (Exception e) {
                e.printStackTrace();
                answers.println("error: " + e.toString().replaceAll("\\R", " "));
            }
            answers.println();
        }
        System.exit(0);
    }
}
