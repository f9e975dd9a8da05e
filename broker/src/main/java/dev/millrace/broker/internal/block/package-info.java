/** Immutable blocks of bytes on disk, to which cold data moves, as the values see them. */
@NullMarked
package dev.millrace.broker.internal.block;

import org.jspecify.annotations.NullMarked;
