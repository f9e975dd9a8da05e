/** The encoding of changes inside a journal record. */
@NullMarked
package dev.millrace.broker.effect;

import org.jspecify.annotations.NullMarked;
