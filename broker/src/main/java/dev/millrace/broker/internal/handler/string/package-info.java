/** The commands on strings, and on the counters that strings hold. */
@NullMarked
package dev.millrace.broker.internal.handler.string;

import org.jspecify.annotations.NullMarked;
