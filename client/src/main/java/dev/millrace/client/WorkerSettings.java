package dev.millrace.client;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link WorkerBuilder} had been told when it started a worker. */
record WorkerSettings<T>(
    BatchHandler<T> handler,
    int batchSize,
    int concurrency,
    int maxPrefetch,
    Duration lease,
    Duration shutdownGrace,
    Duration stall,
    @Nullable Executor executor,
    @Nullable Consumer<Throwable> errorListener) {}
