/** The limits on the memory that data and clients take, and which steps they admit. */
@NullMarked
package dev.millrace.broker.internal.memory;

import org.jspecify.annotations.NullMarked;
