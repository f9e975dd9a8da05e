package dev.millrace.spring.internal.listener;

import dev.millrace.client.Schedule;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method and its queue.
 *
 * @param schedule of a recurring job, unless that has been switched off
 */
record Listener(
    String queue, ListenerMethod method, boolean recurring, @Nullable Schedule schedule) {}
