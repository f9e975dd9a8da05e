/** A broker's settings: their names, their syntax and their values. */
@NullMarked
package dev.millrace.broker.internal.config;

import org.jspecify.annotations.NullMarked;
