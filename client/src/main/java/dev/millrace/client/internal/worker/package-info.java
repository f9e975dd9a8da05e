/**
 * Runs a worker. For each partition, a {@code Fetcher} takes jobs into the {@code WorkerPool},
 * where {@code HandlerLoop}s run the handler on them, and an {@code Acknowledger} tells the broker
 * how they ended. A job's <i>verdict</i> is that ending: done, failed or snoozed. Payloads are only
 * bytes here.
 */
@NullMarked
package dev.millrace.client.internal.worker;

import org.jspecify.annotations.NullMarked;
