/**
 * The values that keys hold, such as lists and hashes. Each records its own changes, and keeps its
 * contents in the structures of the {@code collection} package.
 */
@NullMarked
package dev.millrace.broker.internal.types;

import org.jspecify.annotations.NullMarked;
