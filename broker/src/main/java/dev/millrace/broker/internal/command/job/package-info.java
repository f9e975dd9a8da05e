/** The commands on job queues, flows, schedules and expiry routes. */
@NullMarked
package dev.millrace.broker.internal.command.job;

import org.jspecify.annotations.NullMarked;
