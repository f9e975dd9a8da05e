package dev.millrace.spring.internal.autoconfigure;

import dev.millrace.client.JobClient;
import dev.millrace.client.transport.Transport;
import dev.millrace.spring.internal.config.MillraceProperties;
import dev.millrace.spring.internal.config.SetupException;
import dev.millrace.spring.internal.outbox.JdbcOutbox;
import dev.millrace.spring.internal.outbox.OutboxRelay;
import dev.millrace.spring.internal.outbox.OutboxTable;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The outbox, for an application that has a database. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
@ConditionalOnProperty(name = "millrace.outbox.enabled", matchIfMissing = true)
@ConditionalOnBean(DataSource.class)
@ConditionalOnMissingBean(JobClient.class)
class OutboxConfiguration {
  @Bean
  @DependsOnDatabaseInitialization
  OutboxTable millraceOutboxTable(BeanFactory beans, MillraceProperties properties) {
    String name = properties.outbox().dataSource();
    try {
      DataSource dataSource =
          name == null ? beans.getBean(DataSource.class) : beans.getBean(name, DataSource.class);
      return new OutboxTable(dataSource, properties.outbox());
    } catch (NoUniqueBeanDefinitionException e) {
      throw new SetupException(
          "The outbox cannot choose among the DataSource beans " + e.getBeanNamesFound() + ".",
          "Name one in millrace.outbox.data-source, or make one @Primary.");
    }
  }

  @Bean
  OutboxRelay millraceOutboxRelay(
      OutboxTable table, Transport millraceTransport, MillraceProperties properties) {
    return new OutboxRelay(table, millraceTransport, properties.outbox().pollInterval());
  }

  @Bean
  JdbcOutbox millraceOutbox(OutboxTable table, OutboxRelay relay) {
    return new JdbcOutbox(table, relay);
  }
}
