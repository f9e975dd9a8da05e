/** Cron expressions, and the instants that they match in a time zone. */
@NullMarked
package dev.millrace.broker.internal.cron;

import org.jspecify.annotations.NullMarked;
