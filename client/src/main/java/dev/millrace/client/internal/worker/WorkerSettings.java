package dev.millrace.client.internal.worker;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a builder had been told when it started a worker. */
public record WorkerSettings(
    DeliveryHandler handler,
    int batchSize,
    int concurrency,
    int maxPrefetch,
    Duration lease,
    Duration shutdownGrace,
    Duration stall,
    @Nullable Executor executor,
    @Nullable Consumer<Throwable> errorListener) {}
