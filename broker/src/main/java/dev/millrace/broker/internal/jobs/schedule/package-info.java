/**
 * When a schedule ticks: its timetable, and the planning of its next tick. It knows nothing of
 * queues, and carries the job that it adds as an opaque template.
 */
@NullMarked
package dev.millrace.broker.internal.jobs.schedule;

import org.jspecify.annotations.NullMarked;
