/** Chooses the starter's beans, and explains why an application could not start. */
@NullMarked
package dev.millrace.spring.internal.autoconfigure;

import org.jspecify.annotations.NullMarked;
