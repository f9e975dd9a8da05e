/** Numbers, globs and hashes over byte strings, read and written as Redis does. */
@NullMarked
package dev.millrace.broker.internal.bytes;

import org.jspecify.annotations.NullMarked;
