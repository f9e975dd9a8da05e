/** Finds annotated methods, and runs their workers and schedules. */
@NullMarked
package dev.millrace.spring.internal.listener;

import org.jspecify.annotations.NullMarked;
