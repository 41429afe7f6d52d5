package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.Table;
import io.trino.sql.tree.With;
import io.trino.sql.tree.WithQuery;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Locale.ENGLISH;

/**
 * Finds the tables and views that a query names, from its text alone.
 */
final class NamedRelations
{
    private NamedRelations() {}

    static Set<CatalogSchemaTableName> of(Node statement, StoredQuery stored)
    {
        return of(statement, stored, _ -> true);
    }

    static Set<CatalogSchemaTableName> of(Node statement, StoredQuery stored, Predicate<Table> filter)
    {
        List<Node> nodes = Nodes.within(statement);
        Set<Node> withQueryNames = Sets.newIdentityHashSet();
        for (Node node : nodes) {
            if (node instanceof Query query && query.getWith().isPresent()) {
                withQueryNames.addAll(usesOf(query, query.getWith().get()));
            }
        }
        ImmutableSet.Builder<CatalogSchemaTableName> names = ImmutableSet.builder();
        for (Node node : nodes) {
            if (node instanceof Table table && !withQueryNames.contains(table) && filter.test(table)) {
                List<String> parts = table.getName().getParts().reversed();
                Optional<String> schema = parts.size() > 1 ? Optional.of(parts.get(1)) : stored.schema();
                Optional<String> catalog = parts.size() > 2 ? Optional.of(parts.get(2)) : stored.catalog();
                if (catalog.isPresent() && schema.isPresent()) {
                    names.add(new CatalogSchemaTableName(catalog.get(), schema.get(), parts.getFirst()));
                }
            }
        }
        return names.build();
    }

    private static List<Node> usesOf(Query query, With with)
    {
        List<Node> uses = new ArrayList<>();
        Set<String> inScope = new HashSet<>();
        for (WithQuery named : with.getQueries()) {
            String name = named.getName().getValue().toLowerCase(ENGLISH);
            if (with.isRecursive()) {
                inScope.add(name);
            }
            uses.addAll(tablesNamed(named, inScope));
            inScope.add(name);
        }
        Nodes.children(query).stream().filter(child -> !(child instanceof With)).forEach(child -> uses.addAll(tablesNamed(child, inScope)));
        return uses;
    }

    private static List<Node> tablesNamed(Node root, Set<String> names)
    {
        return Nodes.within(root).stream()
                .filter(node -> node instanceof Table table && table.getName().getPrefix().isEmpty() && names.contains(table.getName().getSuffix()))
                .collect(toImmutableList());
    }
}
