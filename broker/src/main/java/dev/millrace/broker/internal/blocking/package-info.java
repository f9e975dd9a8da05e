/** Commands that wait: for a key, for replicas, for a delay, or for a pause to end. */
@NullMarked
package dev.millrace.broker.internal.blocking;

import org.jspecify.annotations.NullMarked;
