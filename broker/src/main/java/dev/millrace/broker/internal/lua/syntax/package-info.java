/**
 * Turns Lua source into a tree whose variables are resolved, with Lua 5.1's syntax errors and
 * limits.
 */
@NullMarked
package dev.millrace.broker.internal.lua.syntax;

import org.jspecify.annotations.NullMarked;
