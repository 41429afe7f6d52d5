package io.trino.plugin.icebergmv.testing.inprocess;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.inject.Inject;
import io.airlift.http.client.HeaderName;
import io.airlift.http.client.Request;
import io.airlift.http.client.Response;
import io.airlift.http.client.StaticBodyGenerator;
import io.airlift.http.client.testing.TestingResponse;
import io.airlift.json.JsonCodec;
import io.airlift.json.JsonCodecFactory;
import io.airlift.units.DataSize;
import io.airlift.units.Duration;
import io.trino.execution.DynamicFiltersCollector.VersionedDynamicFilterDomains;
import io.trino.execution.SqlTaskManager;
import io.trino.execution.SqlTaskManager.SqlTaskWithResults;
import io.trino.execution.TaskId;
import io.trino.execution.TaskInfo;
import io.trino.execution.TaskStatus;
import io.trino.execution.buffer.BufferResult;
import io.trino.execution.buffer.PipelinedOutputBuffers.OutputBufferId;
import io.trino.metadata.SessionPropertyManager;
import io.trino.node.InternalNode;
import io.trino.server.FailTaskRequest;
import io.trino.server.ForAsyncHttp;
import io.trino.server.PagesInputStreamFactory;
import io.trino.server.TaskUpdateRequest;
import jakarta.annotation.PreDestroy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.base.Throwables.getStackTraceAsString;
import static com.google.common.net.MediaType.JSON_UTF_8;
import static com.google.common.net.MediaType.PLAIN_TEXT_UTF_8;
import static com.google.common.util.concurrent.Futures.immediateFuture;
import static com.google.common.util.concurrent.Futures.transform;
import static com.google.common.util.concurrent.Futures.transformAsync;
import static io.airlift.concurrent.MoreFutures.addTimeout;
import static io.airlift.http.client.HttpStatus.INTERNAL_SERVER_ERROR;
import static io.airlift.http.client.HttpStatus.NO_CONTENT;
import static io.airlift.http.client.HttpStatus.OK;
import static io.airlift.http.client.testing.TestingResponse.contentType;
import static io.airlift.http.client.testing.TestingResponse.mockResponse;
import static io.trino.TrinoMediaTypes.TRINO_PAGES_TYPE;
import static io.trino.plugin.icebergmv.testing.inprocess.InProcessClient.EXECUTOR;
import static io.trino.server.InternalHeaders.TRINO_BUFFER_COMPLETE_HEADER;
import static io.trino.server.InternalHeaders.TRINO_CURRENT_VERSION_HEADER;
import static io.trino.server.InternalHeaders.TRINO_MAX_SIZE_HEADER;
import static io.trino.server.InternalHeaders.TRINO_MAX_WAIT_HEADER;
import static io.trino.server.InternalHeaders.TRINO_PAGE_NEXT_TOKEN_HEADER;
import static io.trino.server.InternalHeaders.TRINO_PAGE_TOKEN_HEADER;
import static io.trino.server.InternalHeaders.TRINO_TASK_FAILED_HEADER;
import static io.trino.server.InternalHeaders.TRINO_TASK_INSTANCE_ID_HEADER;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Answers the requests under {@code /v1/task} for one node. It injects no failures.
 */
public final class TaskEndpoint
{
    private static final Map<String, TaskEndpoint> BY_ADDRESS = new ConcurrentHashMap<>();
    private static final Duration WAIT_FOR_PAGES = new Duration(2, SECONDS);

    private final String address;
    private final SqlTaskManager tasks;
    private final SessionPropertyManager sessionProperties;
    private final PagesInputStreamFactory pageWriter;
    private final ScheduledExecutorService timeouts;
    private final JsonCodec<TaskUpdateRequest> updates;
    private final JsonCodec<FailTaskRequest> failures;
    private final JsonCodec<TaskInfo> infos;
    private final JsonCodec<TaskStatus> statuses;
    private final JsonCodec<VersionedDynamicFilterDomains> domains;

    @Inject
    TaskEndpoint(
            InternalNode node,
            SqlTaskManager tasks,
            SessionPropertyManager sessionProperties,
            PagesInputStreamFactory pageWriter,
            @ForAsyncHttp ScheduledExecutorService timeouts,
            JsonCodecFactory codecs)
    {
        this.address = node.getInternalUri().getAuthority();
        this.tasks = tasks;
        this.sessionProperties = sessionProperties;
        this.pageWriter = pageWriter;
        this.timeouts = timeouts;
        this.updates = codecs.jsonCodec(TaskUpdateRequest.class);
        this.failures = codecs.jsonCodec(FailTaskRequest.class);
        this.infos = codecs.jsonCodec(TaskInfo.class);
        this.statuses = codecs.jsonCodec(TaskStatus.class);
        this.domains = codecs.jsonCodec(VersionedDynamicFilterDomains.class);
        BY_ADDRESS.put(address, this);
    }

    static TaskEndpoint at(URI uri)
            throws ConnectException
    {
        TaskEndpoint endpoint = BY_ADDRESS.get(uri.getAuthority());
        if (endpoint == null) {
            throw new ConnectException("No node runs at " + uri);
        }
        return endpoint;
    }

    @PreDestroy
    public void stop()
    {
        BY_ADDRESS.remove(address, this);
    }

    ListenableFuture<Response> serve(Request request)
    {
        List<String> path = Splitter.on('/').splitToList(request.getUri().getPath().substring("/v1/task/".length()));
        TaskId task = TaskId.valueOf(path.getFirst());
        String route = path.size() == 1 ? request.getMethod() : request.getMethod() + " " + path.get(1);
        try {
            return switch (route) {
                case "POST" -> immediateFuture(info(request, update(task, updates.fromJson(body(request)))));
                case "POST fail" -> immediateFuture(info(request, tasks.failTask(task, failures.fromJson(body(request)).getFailureInfo().toException())));
                case "DELETE" -> immediateFuture(info(request, asks(request, "abort=false") ? tasks.cancelTask(task) : tasks.abortTask(task)));
                // Trino asks for this at intervals, and for the status whenever it changes
                case "GET" -> immediateFuture(info(request, tasks.getTaskInfo(task)));
                case "GET status" -> nextStatus(request, task);
                case "GET dynamicfilters" -> immediateFuture(json(domains, tasks.acknowledgeAndGetNewDynamicFilterDomains(task, version(request))));
                case "GET results", "DELETE results" -> results(request, task, path.subList(2, path.size()));
                default -> throw new IllegalArgumentException("Unknown request: " + request);
            };
        }
        catch (RuntimeException | Error e) {
            return immediateFuture(mockResponse(INTERNAL_SERVER_ERROR, PLAIN_TEXT_UTF_8, getStackTraceAsString(e)));
        }
    }

    private TaskInfo update(TaskId task, TaskUpdateRequest update)
    {
        return tasks.updateTask(
                update.session().toSession(sessionProperties, update.extraCredentials(), update.exchangeEncryptionKey()),
                task,
                update.stageSpan(),
                update.fragment(),
                update.tableCredentials(),
                update.splitAssignments(),
                update.outputIds(),
                update.dynamicFilterDomains(),
                update.speculative());
    }

    private ListenableFuture<Response> nextStatus(Request request, TaskId task)
    {
        Duration wait = Duration.valueOf(request.getHeader(TRINO_MAX_WAIT_HEADER));
        ListenableFuture<TaskStatus> next = orAfter(wait, tasks.getTaskStatus(task, version(request)), () -> tasks.getTaskStatus(task));
        return transform(next, status -> json(statuses, status), EXECUTOR);
    }

    /**
     * @param path a buffer, then a token if it is read, then a word if the pages before the token are acknowledged
     */
    private ListenableFuture<Response> results(Request request, TaskId task, List<String> path)
    {
        OutputBufferId buffer = new OutputBufferId(Integer.parseInt(path.getFirst()));
        if (path.size() == 2) {
            long token = Long.parseLong(path.get(1));
            SqlTaskWithResults reading = tasks.getTaskResults(task, buffer, token, DataSize.valueOf(request.getHeader(TRINO_MAX_SIZE_HEADER)));
            BufferResult nothingYet = BufferResult.emptyResults(reading.getTaskInstanceId(), token, false);
            return transformAsync(
                    orAfter(WAIT_FOR_PAGES, reading.getResultsFuture(), () -> nothingYet),
                    result -> immediateFuture(pages(reading, result)),
                    EXECUTOR);
        }
        if (path.size() == 1) {
            tasks.destroyTaskResults(task, buffer);
        }
        else {
            tasks.acknowledgeTaskResults(task, buffer, Long.parseLong(path.get(1)));
        }
        return immediateFuture(new TestingResponse(NO_CONTENT, ImmutableListMultimap.of(), new byte[0]));
    }

    private Response pages(SqlTaskWithResults reading, BufferResult result)
            throws IOException
    {
        reading.recordHeartbeat();
        ListMultimap<HeaderName, String> headers = ImmutableListMultimap.<HeaderName, String>builder()
                .putAll(contentType(TRINO_PAGES_TYPE))
                .put(TRINO_TASK_INSTANCE_ID_HEADER, String.valueOf(result.taskInstanceId()))
                .put(TRINO_PAGE_TOKEN_HEADER, String.valueOf(result.token()))
                .put(TRINO_PAGE_NEXT_TOKEN_HEADER, String.valueOf(result.nextToken()))
                .put(TRINO_BUFFER_COMPLETE_HEADER, String.valueOf(result.bufferComplete()))
                .put(TRINO_TASK_FAILED_HEADER, String.valueOf(reading.isTaskFailedOrFailing()))
                .build();
        if (result.serializedPages().isEmpty()) {
            return new TestingResponse(NO_CONTENT, headers, new byte[0]);
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        pageWriter.write(body, result.serializedPages());
        return new TestingResponse(OK, headers, body.toByteArray());
    }

    private <T> ListenableFuture<T> orAfter(Duration wait, ListenableFuture<T> future, Callable<T> fallback)
    {
        return future.isDone() ? future : addTimeout(future, fallback, wait, timeouts);
    }

    private Response info(Request request, TaskInfo info)
    {
        return json(infos, asks(request, "summarize") ? info.summarize() : info);
    }

    private static <T> Response json(JsonCodec<T> codec, T value)
    {
        return new TestingResponse(OK, contentType(JSON_UTF_8), codec.toJsonBytes(value));
    }

    private static boolean asks(Request request, String parameter)
    {
        return nullToEmpty(request.getUri().getQuery()).contains(parameter);
    }

    private static long version(Request request)
    {
        return Long.parseLong(request.getHeader(TRINO_CURRENT_VERSION_HEADER));
    }

    private static byte[] body(Request request)
    {
        return ((StaticBodyGenerator) request.getBodyGenerator()).getBody();
    }
}
