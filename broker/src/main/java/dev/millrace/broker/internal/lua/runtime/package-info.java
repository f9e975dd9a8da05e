/**
 * Running Lua code: functions, call stacks, coroutines, and the operators that compiled code calls.
 */
@NullMarked
package dev.millrace.broker.internal.lua.runtime;

import org.jspecify.annotations.NullMarked;
