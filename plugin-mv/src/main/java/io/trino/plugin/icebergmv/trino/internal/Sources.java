package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import com.google.common.primitives.Longs;
import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Kind;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Source;
import io.trino.plugin.icebergmv.trino.VersionedNames;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.StandardTypes;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.analyzer.Field;
import io.trino.sql.tree.AliasedRelation;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.GenericLiteral;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.Join;
import io.trino.sql.tree.LongLiteral;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.QueryPeriod;
import io.trino.sql.tree.QuerySpecification;
import io.trino.sql.tree.SampledRelation;
import io.trino.sql.tree.Table;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;

/**
 * Lists the tables and views that a query reads.
 */
final class Sources
{
    private final Metadata metadata;
    private final Session session;
    private final Analysis analysis;

    Sources(Metadata metadata, Session session, Analysis analysis)
    {
        this.metadata = metadata;
        this.session = session;
        this.analysis = analysis;
    }

    List<Source> find(List<Node> nodes)
    {
        Set<NodeRef<Node>> readByName = new HashSet<>();
        Map<CatalogSchemaTableName, Source> sources = new LinkedHashMap<>();
        Set<String> identifiers = nodes.stream()
                .filter(Identifier.class::isInstance)
                .map(node -> ((Identifier) node).getValue().toLowerCase(ENGLISH))
                .collect(toImmutableSet());
        // Parents come before their children
        for (Node node : nodes) {
            if (node instanceof QuerySpecification || (readByName.contains(NodeRef.of(node)) && keepsColumnNames(node))) {
                node.getChildren().forEach(child -> readByName.add(NodeRef.of(child)));
            }
            if (node instanceof Table table && Nodes.isCatalogObject(analysis, table)) {
                Source source = source(table, readByName.contains(NodeRef.of(node)), identifiers);
                if (source.versioned() && (source.kind() == Kind.STORED_VIEW || source.kind() == Kind.INLINED_VIEW)) {
                    throw VersionedNames.refusal(source.name());
                }
                sources.merge(source.name(), source, Sources::merge);
            }
        }
        return ImmutableList.copyOf(sources.values());
    }

    /**
     * The name after any redirection.
     */
    static QualifiedObjectName nameOf(Analysis analysis, Table table)
    {
        List<String> parts = analysis.getRelationName(table).getParts();
        return analysis.getOutputDescriptor(table).getAllFields().stream()
                .flatMap(field -> field.getOriginTable().stream())
                .findFirst()
                .orElseGet(() -> new QualifiedObjectName(parts.get(0), parts.get(1), parts.get(2)));
    }

    private Source source(Table table, boolean readByName, Set<String> identifiers)
    {
        QualifiedObjectName name = nameOf(analysis, table);
        Set<String> columns = new TreeSet<>();
        analysis.getTableColumnReferences().values().forEach(references -> references.forEach((referenced, names) -> {
            if (referenced.tableName().equals(name)) {
                columns.addAll(names);
            }
        }));
        if (!readByName) {
            // "TABLE a" refers to the hidden columns too, without reading them
            analysis.getOutputDescriptor(table).getAllFields().stream()
                    .filter(Field::isHidden)
                    .flatMap(field -> field.getName().stream())
                    .filter(hidden -> !identifiers.contains(hidden))
                    .forEach(columns::remove);
            // Columns taken by position, as in "TABLE a UNION TABLE b", leave no reference
            analysis.getOutputDescriptor(table).getVisibleFields().stream().map(Field::getName).flatMap(Optional::stream).forEach(columns::add);
        }
        return new Source(
                name.asCatalogSchemaTableName(),
                kind(table, name),
                columns.stream().map(column -> column.toLowerCase(ENGLISH)).collect(toImmutableSet()),
                !analysis.getRowFilters(table).isEmpty() || !analysis.getColumnMasks(table).isEmpty(),
                table.getQueryPeriod().isPresent() || table.getBranch().isPresent(),
                pinnedSnapshotId(table));
    }

    private static OptionalLong pinnedSnapshotId(Table table)
    {
        Optional<Expression> version = table.getQueryPeriod()
                .filter(period -> period.getRangeType() == QueryPeriod.RangeType.VERSION && period.getStart().isEmpty() && table.getBranch().isEmpty())
                .flatMap(QueryPeriod::getEnd);
        Long snapshotId = switch (version.orElse(null)) {
            case LongLiteral literal -> Long.valueOf(literal.getParsedValue());
            case GenericLiteral literal when literal.getType().equalsIgnoreCase(StandardTypes.BIGINT) -> Longs.tryParse(literal.getValue());
            case null, default -> null;
        };
        return snapshotId == null ? OptionalLong.empty() : OptionalLong.of(snapshotId);
    }

    private Kind kind(Table table, QualifiedObjectName name)
    {
        if (analysis.getNamedQuery(table) != null) {
            return metadata.getMaterializedView(session, name).isPresent() ? Kind.INLINED_VIEW : Kind.LOGICAL_VIEW;
        }
        return analysis.getMaterializedViewStorageTableFields(table) != null ? Kind.STORED_VIEW : Kind.TABLE;
    }

    private static boolean keepsColumnNames(Node node)
    {
        return node instanceof Join || node instanceof SampledRelation || (node instanceof AliasedRelation aliased && aliased.getColumnNames() == null);
    }

    private static Source merge(Source first, Source second)
    {
        return new Source(
                first.name(),
                second.kind() == Kind.INLINED_VIEW ? second.kind() : first.kind(),
                Sets.union(first.columns(), second.columns()).immutableCopy(),
                first.restricted() || second.restricted(),
                first.versioned() || second.versioned(),
                first.pinnedSnapshotId().equals(second.pinnedSnapshotId()) ? first.pinnedSnapshotId() : OptionalLong.empty());
    }
}
