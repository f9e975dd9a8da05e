package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.Nullable;

/**
 * The answer to adding one job.
 *
 * @param id of the new job, or of the one that stood in its way; null for a job without an id in a
 *     flow that was not added
 */
@SuppressWarnings("ArrayRecordComponent") // Results are never compared.
public record AddResult(byte @Nullable [] id, AddStatus status) {}
