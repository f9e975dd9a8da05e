/** Typed job queues, workers, flows, schedules and events. Start at {@code JobClient}. */
@NullMarked
package dev.millrace.client;

import org.jspecify.annotations.NullMarked;
