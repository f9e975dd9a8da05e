/** The properties under {@code millrace}. */
@NullMarked
package dev.millrace.spring.internal.config;

import org.jspecify.annotations.NullMarked;
