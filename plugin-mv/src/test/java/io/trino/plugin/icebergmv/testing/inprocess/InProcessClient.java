package io.trino.plugin.icebergmv.testing.inprocess;

import com.google.common.util.concurrent.FluentFuture;
import com.google.common.util.concurrent.ForwardingListenableFuture.SimpleForwardingListenableFuture;
import com.google.common.util.concurrent.ListenableFuture;
import io.airlift.http.client.HttpClient;
import io.airlift.http.client.Request;
import io.airlift.http.client.RequestStats;
import io.airlift.http.client.Response;
import io.airlift.http.client.ResponseHandler;
import io.airlift.http.client.StreamingResponse;

import java.util.concurrent.Executor;

import static com.google.common.util.concurrent.Futures.immediateFuture;
import static com.google.common.util.concurrent.Futures.nonCancellationPropagating;
import static com.google.common.util.concurrent.Futures.submitAsync;
import static com.google.common.util.concurrent.MoreExecutors.directExecutor;
import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newCachedThreadPool;

/**
 * Hands each request to the {@link TaskEndpoint} of the node that it is addressed to.
 */
final class InProcessClient
        implements HttpClient
{
    // Callers hold locks, and so do those who complete what a request waits for
    static final Executor EXECUTOR = newCachedThreadPool(daemonThreadsNamed("in-process-task-%s"));

    @Override
    public <T, E extends Exception> HttpResponseFuture<T> executeAsync(Request request, ResponseHandler<T, E> handler)
    {
        // As over HTTP, a caller that gives up does not interrupt the node
        ListenableFuture<Response> response = nonCancellationPropagating(submitAsync(() -> TaskEndpoint.at(request.getUri()).serve(request), EXECUTOR));
        return new ResponseFuture<>(FluentFuture.from(response)
                .transformAsync(reply -> immediateFuture(handler.handle(request, reply)), directExecutor()));
    }

    @Override
    public <T, E extends Exception> T execute(Request request, ResponseHandler<T, E> handler)
    {
        throw new UnsupportedOperationException();
    }

    @Override
    public StreamingResponse executeStreaming(Request request)
    {
        throw new UnsupportedOperationException();
    }

    @Override
    public RequestStats getStats()
    {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}

    @Override
    public boolean isClosed()
    {
        return false;
    }

    private static final class ResponseFuture<T>
            extends SimpleForwardingListenableFuture<T>
            implements HttpResponseFuture<T>
    {
        ResponseFuture(ListenableFuture<T> result)
        {
            super(result);
        }

        @Override
        public String getState()
        {
            return isDone() ? "done" : "waiting";
        }
    }
}
