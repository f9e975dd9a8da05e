/** The health indicator, for the APIs of Spring Boot 3 and 4. */
@NullMarked
package dev.millrace.spring.internal.health;

import org.jspecify.annotations.NullMarked;
