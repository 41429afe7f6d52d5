package io.trino.plugin.icebergmv.trino.internal;

import io.trino.connector.system.GlobalSystemConnector;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Analysis.TableArgumentAnalysis;
import io.trino.sql.analyzer.Analysis.TableFunctionInvocationAnalysis;
import io.trino.sql.tree.CurrentCatalog;
import io.trino.sql.tree.CurrentPath;
import io.trino.sql.tree.CurrentSchema;
import io.trino.sql.tree.CurrentUser;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.FunctionSpecification;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.QualifiedName;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.TableFunctionInvocation;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static java.util.regex.Pattern.CASE_INSENSITIVE;
import static java.util.stream.Collectors.joining;

/**
 * Edits a query's text so that it no longer depends on the default catalog, schema and path.
 */
final class NameQualifier
{
    private static final Pattern MAY_READ_SESSION = Pattern.compile("current_(?:user|catalog|schema|path)", CASE_INSENSITIVE);

    private final Analysis analysis;
    private final StoredQuery stored;
    private final TextEdits edits;

    NameQualifier(Analysis analysis, StoredQuery stored)
    {
        this.analysis = analysis;
        this.stored = stored;
        this.edits = new TextEdits(stored.sql());
    }

    String qualify(Query query)
    {
        Nodes.within(query).forEach(this::edit);
        return edits.apply();
    }

    /**
     * Built-in functions too, since a statement's own inline functions come before them.
     */
    String qualifyCalls(FunctionSpecification function)
    {
        for (Node node : Nodes.within(function)) {
            if (node instanceof FunctionCall call && analysis.getMethodCallReceiver(call).isEmpty()) {
                analysis.getResolvedFunction(call).map(ResolvedFunction::name).ifPresent(name -> prefix(call.getName(), name.catalogName(), name.schemaName()));
            }
        }
        return edits.apply();
    }

    /**
     * The text with only the edits of {@link #defaultNameSql}, which need no analysis.
     */
    static String withSessionNames(StoredQuery stored, Supplier<Node> parsed)
    {
        if (!MAY_READ_SESSION.matcher(stored.sql()).find()) {
            return stored.sql();
        }
        TextEdits edits = new TextEdits(stored.sql());
        Nodes.within(parsed.get()).forEach(node -> defaultNameSql(node, stored).ifPresent(sql -> edits.replaceKeyword(node, sql)));
        return edits.apply();
    }

    static boolean isSessionName(Node node)
    {
        return node instanceof Expression expression && Volatility.readsSession(expression);
    }

    /**
     * The value of {@code current_catalog}, {@code current_schema}, {@code current_path} or an owner's {@code current_user}, if the node is one of them.
     */
    static Optional<String> defaultNameSql(Node node, StoredQuery stored)
    {
        return switch (node) {
            case CurrentUser _ -> stored.owner().map(_ -> varchar(stored.owner()));
            case CurrentCatalog _ -> Optional.of(varchar(stored.catalog()));
            case CurrentSchema _ -> Optional.of(varchar(stored.schema()));
            case CurrentPath _ -> Optional.of(varchar(Optional.of(stored.path().stream().map(CatalogSchemaName::toString).collect(joining(", ")))));
            default -> Optional.empty();
        };
    }

    /**
     * The name of the function called, unless it is built in, when it means the same everywhere.
     */
    static Optional<CatalogSchemaFunctionName> catalogFunction(Analysis analysis, FunctionCall call)
    {
        return analysis.getResolvedFunction(call)
                .map(ResolvedFunction::name)
                .filter(name -> !isBuiltinFunctionName(name) && analysis.getMethodCallReceiver(call).isEmpty());
    }

    private void edit(Node node)
    {
        switch (node) {
            case Table table when Nodes.isCatalogObject(analysis, table) -> {
                List<String> parts = analysis.getRelationName(table).getParts();
                prefix(table.getName(), parts.get(0), parts.get(1));
            }
            case FunctionCall call -> catalogFunction(analysis, call).ifPresent(name -> prefix(call.getName(), name.catalogName(), name.schemaName()));
            case TableFunctionInvocation invocation -> editTableFunction(invocation);
            default -> defaultNameSql(node, stored).ifPresent(sql -> edits.replaceKeyword(node, sql));
        }
    }

    private void editTableFunction(TableFunctionInvocation invocation)
    {
        TableFunctionInvocationAnalysis function = analysis.getTableFunctionAnalysis(invocation);
        String catalog = function.getCatalogHandle().getCatalogName().toString();
        if (invocation.getName().getParts().size() == 2) {
            prefix(invocation.getName(), catalog, invocation.getName().getParts().getFirst());
        }
        else if (!catalog.equals(GlobalSystemConnector.NAME)) {
            // The analysis does not keep the schema, and a catalog has its table functions in one
            stored.path().stream()
                    .filter(element -> element.getCatalogName().equals(catalog))
                    .min(Comparator.comparing(element -> !element.getSchemaName().equals("system")))
                    .ifPresent(element -> prefix(invocation.getName(), catalog, element.getSchemaName()));
        }

        Set<QualifiedName> arguments = function.getTableArgumentAnalyses().stream()
                .map(TableArgumentAnalysis::getName)
                .flatMap(Optional::stream)
                .collect(toImmutableSet());
        invocation.getCopartitioning().stream()
                .flatMap(List::stream)
                .filter(name -> !arguments.contains(name))
                .forEach(name -> prefix(name, stored.catalog().orElse(""), stored.schema().orElse("")));
    }

    private void prefix(QualifiedName name, String catalog, String schema)
    {
        int written = name.getParts().size();
        if (written < 3) {
            edits.insertBefore(name.getOriginalParts().getFirst(), (written == 1 ? Sql.name(catalog, schema) : Sql.name(catalog)) + ".");
        }
    }

    private static String varchar(Optional<String> value)
    {
        return "CAST(%s AS varchar)".formatted(value.map(Sql::literal).orElse("NULL"));
    }
}
