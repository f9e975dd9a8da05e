/**
 * Turns a Lua syntax tree into JVM classes, one for each function, when that function is first
 * called.
 */
@NullMarked
package dev.millrace.broker.internal.lua.compiler;

import org.jspecify.annotations.NullMarked;
