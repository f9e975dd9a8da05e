/** The commands on sets. */
@NullMarked
package dev.millrace.broker.internal.handler.set;

import org.jspecify.annotations.NullMarked;
