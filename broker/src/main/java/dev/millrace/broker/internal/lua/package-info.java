/** Lua 5.1 as Redis exposes it, compiled to JVM bytecode: the entry point for a host. */
@NullMarked
package dev.millrace.broker.internal.lua;

import org.jspecify.annotations.NullMarked;
