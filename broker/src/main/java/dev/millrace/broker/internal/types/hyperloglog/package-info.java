/** HyperLogLog sketches, kept in strings in the format that Redis uses. */
@NullMarked
package dev.millrace.broker.internal.types.hyperloglog;

import org.jspecify.annotations.NullMarked;
