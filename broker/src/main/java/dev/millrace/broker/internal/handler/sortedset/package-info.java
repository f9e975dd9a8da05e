/** The commands on sorted sets. */
@NullMarked
package dev.millrace.broker.internal.handler.sortedset;

import org.jspecify.annotations.NullMarked;
