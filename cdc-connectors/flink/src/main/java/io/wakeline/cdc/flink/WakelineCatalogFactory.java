package io.wakeline.cdc.flink;

import com.google.common.collect.Maps;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Provides the Flink SQL catalog {@code 'type' = 'wakeline'}. */
public final class WakelineCatalogFactory implements CatalogFactory {
    @Override
    public String factoryIdentifier() {
        return Options.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Options.SHARED;
    }

    @Override
    public Catalog createCatalog(Context context) {
        FactoryUtil.CatalogFactoryHelper helper = FactoryUtil.createCatalogFactoryHelper(this, context);
        helper.validate();
        Set<String> keys = Options.SHARED.stream().map(ConfigOption::key).collect(Collectors.toSet());
        return new LogCatalog(
                context.getName(),
                Options.location(helper.getOptions()),
                Map.copyOf(Maps.filterKeys(context.getOptions(), keys::contains)));
    }
}
