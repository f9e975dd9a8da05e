/** The encoding of changes inside a journal record. */
@NullMarked
package dev.millrace.broker.internal.effect;

import org.jspecify.annotations.NullMarked;
