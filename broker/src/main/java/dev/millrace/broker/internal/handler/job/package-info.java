/** The commands on job queues, flows, schedules and expiry routes. */
@NullMarked
package dev.millrace.broker.internal.handler.job;

import org.jspecify.annotations.NullMarked;
