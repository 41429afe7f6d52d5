package io.trino.plugin.icebergmv.trino.internal;

import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.type.Type;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.FieldId;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.AllColumns;
import io.trino.sql.tree.DataType;
import io.trino.sql.tree.DereferenceExpression;
import io.trino.sql.tree.ExistsPredicate;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.GenericDataType;
import io.trino.sql.tree.GenericLiteral;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.InPredicate;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.JoinUsing;
import io.trino.sql.tree.JsonArray;
import io.trino.sql.tree.JsonObject;
import io.trino.sql.tree.JsonQuery;
import io.trino.sql.tree.JsonValue;
import io.trino.sql.tree.LambdaArgumentDeclaration;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.PatternRecognitionRelation;
import io.trino.sql.tree.QualifiedName;
import io.trino.sql.tree.QuantifiedComparisonPredicate;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.SingleColumn;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.TableFunctionInvocation;
import io.trino.sql.tree.WindowDefinition;
import io.trino.sql.tree.WindowFrame;
import io.trino.sql.tree.WindowReference;
import io.trino.sql.tree.WindowSpecification;
import io.trino.sql.tree.WithQuery;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * Writes a query so that spellings of it that Trino resolves alike come out the same. The result is for comparing, and is not SQL.
 * Only the names listed here are changed, since the case of some others reaches the rows: a row's fields become JSON keys, for example.
 */
final class NormalForm
{
    private final Analysis analysis;
    private final StoredQuery stored;
    private final TextEdits edits;
    private final Map<NodeRef<Node>, Integer> positions = new HashMap<>();
    private final List<String> resolutions = new ArrayList<>();

    /**
     * @param stored as Trino's formatter prints it, which settles layout, comments and the case of keywords
     */
    NormalForm(Analysis analysis, StoredQuery stored)
    {
        this.analysis = analysis;
        this.stored = stored;
        this.edits = new TextEdits(stored.sql());
    }

    String of(Query query)
    {
        List<Node> nodes = Nodes.walk(query, this::parts);
        nodes.stream().filter(node -> !(node instanceof Expression)).forEach(node -> positions.put(NodeRef.of(node), positions.size()));
        // There, the prefix of a column is a label, whose case matters
        boolean matchesRows = nodes.stream()
                .anyMatch(node -> node instanceof PatternRecognitionRelation || (node instanceof WindowFrame frame && frame.getPattern().isPresent()));
        Map<NodeRef<Expression>, Type> types = analysis.getTypes();
        // The row type of such a subquery has the names of its columns, which reach no value
        Set<NodeRef<Node>> testedSubqueries = nodes.stream()
                .filter(node -> node instanceof InPredicate || node instanceof QuantifiedComparisonPredicate || node instanceof ExistsPredicate)
                .flatMap(node -> Nodes.children(node).stream())
                .map(NodeRef::<Node>of)
                .collect(toImmutableSet());
        for (Node node : nodes) {
            resolve(node);
            if (!matchesRows && !isJsonAccessor(node)) {
                fold(node);
            }
            // An alias can name a field of a row type
            if (node instanceof Expression expression && types.containsKey(NodeRef.of(expression)) && !testedSubqueries.contains(NodeRef.of(node))) {
                resolutions.add(analysis.getType(expression).getTypeId().getId());
            }
        }
        return edits.apply() + resolutions;
    }

    // The rest of a JSON accessor names members, whose case matters
    private List<? extends Node> parts(Node node)
    {
        if (isColumn(node)) {
            return List.of();
        }
        return isJsonAccessor(node) ? Nodes.within(node).stream().filter(this::isColumn).toList() : Nodes.children(node);
    }

    private void resolve(Node node)
    {
        switch (node) {
            case Table table when Nodes.isCatalogObject(analysis, table) ->
                    replace(table.getName(), Sql.name(analysis.getRelationName(table).getParts().toArray(String[]::new)));
            case FunctionCall call when analysis.getMethodCallReceiver(call).isEmpty() -> analysis.getResolvedFunction(call)
                    .map(ResolvedFunction::name)
                    .ifPresent(name -> replace(call.getName(), Sql.name(name.catalogName(), name.schemaName(), name.functionName())));
            case TableFunctionInvocation function -> resolutions.add(analysis.getTableFunctionAnalysis(function).getCatalogHandle().getId());
            default -> NameQualifier.defaultNameSql(node, stored).ifPresent(value -> edits.replaceKeyword(node, value));
        }
    }

    private void fold(Node node)
    {
        switch (node) {
            case Expression column when isColumn(column) -> nameOf(column).ifPresent(name -> foldColumn(name, analysis.getResolvedField(column).getFieldId()));
            case Identifier argument when analysis.getLambdaArgumentReference(argument) != null -> foldName(argument);
            case LambdaArgumentDeclaration argument -> foldName(argument.getName());
            case DereferenceExpression field -> field.getField().ifPresent(this::foldName);
            case SingleColumn column -> column.getAlias().ifPresent(this::foldName);
            case AllColumns columns -> {
                columns.getAliases().forEach(this::foldName);
                columns.getTarget().filter(target -> !isColumn(target) && !isJsonAccessor(target)).flatMap(NormalForm::nameOf).ifPresent(this::foldNames);
            }
            case AliasedRelation relation -> {
                foldName(relation.getAlias());
                requireNonNullElse(relation.getColumnNames(), List.<Identifier>of()).forEach(this::foldName);
            }
            case WithQuery named -> {
                foldName(named.getName());
                named.getColumnNames().orElse(List.of()).forEach(this::foldName);
            }
            case Table named when !Nodes.isCatalogObject(analysis, named) -> foldNames(named.getName());
            case TableFunctionInvocation function -> foldNames(function.getName());
            case Join join when join.getCriteria().orElse(null) instanceof JoinUsing using -> using.getColumns().forEach(this::foldName);
            case JsonValue value -> value.getReturnedType().ifPresent(this::foldType);
            case JsonQuery query -> query.getReturnedType().ifPresent(this::foldType);
            case JsonObject object -> object.getReturnedType().ifPresent(this::foldType);
            case JsonArray array -> array.getReturnedType().ifPresent(this::foldType);
            case GenericDataType type -> foldName(type.getName());
            case GenericLiteral literal -> edits.replaceKeyword(literal, literal.getType().toLowerCase(ENGLISH));
            case WindowDefinition window -> foldWindowName(window.getName());
            case WindowReference window -> foldWindowName(window.getName());
            case WindowSpecification window -> window.getExistingWindowName().ifPresent(this::foldWindowName);
            default -> {}
        }
    }

    private void foldColumn(QualifiedName name, FieldId field)
    {
        field.getRelationId().getSourceNode().map(relation -> positions.get(NodeRef.of(relation))).ifPresentOrElse(
                position -> replace(name, "#%s.%s.%s".formatted(position, field.getFieldIndex(), Sql.identifier(name.getSuffix()))),
                () -> foldNames(name));
    }

    // For a type that is no child of its node
    private void foldType(DataType type)
    {
        Nodes.within(type).forEach(this::fold);
    }

    private void foldNames(QualifiedName name)
    {
        name.getOriginalParts().forEach(this::foldName);
    }

    private void foldName(Identifier name)
    {
        edits.replace(name, Sql.identifier(name.getValue().toLowerCase(ENGLISH)));
    }

    // Unlike other names, these are compared as the SQL standard says
    private void foldWindowName(Identifier name)
    {
        edits.replace(name, Sql.identifier(name.getCanonicalValue()));
    }

    private void replace(QualifiedName name, String text)
    {
        // The parser makes up the name of LISTAGG
        if (name.getOriginalParts().getFirst().getLocation().isPresent()) {
            edits.replace(name.getOriginalParts().getFirst(), name.getOriginalParts().getLast(), text);
        }
    }

    private boolean isColumn(Node node)
    {
        return node instanceof Expression expression && analysis.isColumnReference(expression);
    }

    private boolean isJsonAccessor(Node node)
    {
        return node instanceof Expression expression && analysis.getJsonSimplifiedAccessor(expression).isPresent();
    }

    private static Optional<QualifiedName> nameOf(Expression expression)
    {
        return switch (expression) {
            case Identifier name -> Optional.of(QualifiedName.of(List.of(name)));
            case DereferenceExpression name -> Optional.ofNullable(DereferenceExpression.getQualifiedName(name));
            default -> Optional.empty();
        };
    }
}
