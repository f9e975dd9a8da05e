/**
 * The bridge between Lua and commands: {@code EVAL}, {@code FUNCTION} and the {@code redis} table.
 */
@NullMarked
package dev.millrace.broker.internal.script;

import org.jspecify.annotations.NullMarked;
