/** Job queues: the stored value, and the rules by which jobs move through it. */
@NullMarked
package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.NullMarked;
