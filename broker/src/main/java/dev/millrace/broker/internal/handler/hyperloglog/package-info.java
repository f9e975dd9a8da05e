/** The commands on HyperLogLogs, which are strings that estimate a set's size. */
@NullMarked
package dev.millrace.broker.internal.handler.hyperloglog;

import org.jspecify.annotations.NullMarked;
