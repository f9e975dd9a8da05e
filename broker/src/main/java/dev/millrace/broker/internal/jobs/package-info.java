/**
 * Job queues. {@link JobQueue} is the stored value, and the classes that take an {@link OpenQueue}
 * hold the rules by which jobs move through it.
 *
 * <p>These words have a fixed sense here:
 *
 * <ul>
 *   <li>A <em>delivery</em> is one handing of a job to a worker, its <em>holder</em>. It has a
 *       <em>lease</em>, which the holder must renew, and a <em>token</em>, which proves who holds
 *       it.
 *   <li>The <em>line</em> is the waiting jobs in order. A job's <em>place</em> is a running number
 *       that orders it among those of its priority.
 *   <li>An <em>update</em> of a job or a group lasts from {@code beginUpdate}, which takes it out
 *       of the indexes, to {@code commitUpdate}, which puts it back where it now belongs.
 *   <li>A <em>tombstone</em> is what remains of a job that was trimmed or replaced.
 *   <li>A <em>run</em> is up to 64 jobs in one block on disk. Such jobs are <em>cold</em>, and
 *       those in the heap <em>hot</em>. A cold job's <em>locator</em> names its run and its slot
 *       there.
 *   <li>Time is <em>excused</em> when it is added to a lease or a timeout because the broker stood
 *       still.
 * </ul>
 */
@NullMarked
package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.NullMarked;
