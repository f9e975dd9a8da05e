/** Lua's standard libraries, as far as Redis exposes them, and the bit library. */
@NullMarked
package dev.millrace.broker.internal.lua.library;

import org.jspecify.annotations.NullMarked;
