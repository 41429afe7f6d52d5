package io.trino.server.mv.onenode;

import com.google.common.collect.ImmutableListMultimap;
import com.google.inject.Inject;
import io.trino.Session;
import io.trino.execution.NodeTaskMap;
import io.trino.execution.RemoteTask;
import io.trino.execution.scheduler.BucketNodeMap;
import io.trino.execution.scheduler.NodeSchedulerConfig;
import io.trino.execution.scheduler.NodeSelector;
import io.trino.execution.scheduler.SplitPlacementResult;
import io.trino.execution.scheduler.StableHostAddressProvider;
import io.trino.execution.scheduler.UniformNodeSelectorFactory;
import io.trino.metadata.Split;
import io.trino.node.InternalNode;
import io.trino.node.InternalNodeManager;
import io.trino.spi.QueryId;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static com.google.common.util.concurrent.Futures.immediateVoidFuture;
import static io.trino.spi.StandardErrorCode.NO_NODES_AVAILABLE;
import static java.util.Collections.synchronizedMap;

/**
 * Trino's choice of nodes, except that a confined query is offered a single one. Its joins and aggregations would give wrong rows on more.
 */
public final class OneNodeSelectors
        extends UniformNodeSelectorFactory
{
    // The query's session holds its id for as long as the query can be scheduled
    private final Map<QueryId, NodeSelector> confined = synchronizedMap(new WeakHashMap<>());

    @Inject
    public OneNodeSelectors(
            InternalNode currentNode,
            InternalNodeManager nodeManager,
            NodeSchedulerConfig config,
            NodeTaskMap nodeTaskMap,
            StableHostAddressProvider addresses)
    {
        super(currentNode, nodeManager, config, nodeTaskMap, addresses);
    }

    void confine(Session session)
    {
        confined.putIfAbsent(session.getQueryId(), new OneNode(super.createNodeSelector(session)));
    }

    boolean hasOneWorker(Session session)
    {
        return super.createNodeSelector(session).allNodes().size() == 1;
    }

    @Override
    public NodeSelector createNodeSelector(Session session)
    {
        NodeSelector selector = confined.get(session.getQueryId());
        return selector == null ? super.createNodeSelector(session) : selector;
    }

    private static final class OneNode
            implements NodeSelector
    {
        private final NodeSelector cluster;
        private final Supplier<InternalNode> node;

        OneNode(NodeSelector cluster)
        {
            this.cluster = cluster;
            this.node = memoize(() -> cluster.selectRandomNodes(1).stream()
                    .findFirst()
                    .orElseThrow(() -> new TrinoException(NO_NODES_AVAILABLE, "No nodes available to run query")));
        }

        @Override
        public void lockDownNodes() {}

        @Override
        public List<InternalNode> allNodes()
        {
            return List.of(node.get());
        }

        @Override
        public InternalNode selectCurrentNode()
        {
            return cluster.selectCurrentNode();
        }

        @Override
        public List<InternalNode> selectRandomNodes(int limit, Set<InternalNode> excludedNodes)
        {
            return excludedNodes.contains(node.get()) ? List.of() : allNodes();
        }

        /**
         * No queue limit applies. Trino assigns a join's probe side first, and those splits cannot leave the queue until the build side's have run.
         */
        @Override
        public SplitPlacementResult computeAssignments(Set<Split> splits, List<RemoteTask> existingTasks)
        {
            return new SplitPlacementResult(immediateVoidFuture(), ImmutableListMultimap.<InternalNode, Split>builder().putAll(node.get(), splits).build());
        }

        @Override
        public SplitPlacementResult computeAssignments(Set<Split> splits, List<RemoteTask> existingTasks, BucketNodeMap bucketNodeMap)
        {
            throw new UnsupportedOperationException("A plan for one node has no bucketed scan");
        }
    }
}
