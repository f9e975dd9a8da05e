/** The data structures that keys hold. Each records its own changes and forks cheaply. */
@NullMarked
package dev.millrace.broker.internal.types;

import org.jspecify.annotations.NullMarked;
