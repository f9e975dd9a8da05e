/** The commands on lists. */
@NullMarked
package dev.millrace.broker.internal.handler.list;

import org.jspecify.annotations.NullMarked;
