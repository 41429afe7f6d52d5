package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.spi.connector.ConnectorSession;

/**
 * Starts surveys that belong to no transaction.
 */
public final class ViewSurveys
{
    private final CatalogServices services;
    private final TrinoCatalogFactory catalogFactory;

    @Inject
    public ViewSurveys(CatalogServices services, TrinoCatalogFactory catalogFactory)
    {
        this.services = services;
        this.catalogFactory = catalogFactory;
    }

    /**
     * If not, a survey can list views but not judge them.
     */
    public boolean isEngineCompatible()
    {
        return services.compatibility().isCompatible();
    }

    public ViewSurvey start(ConnectorSession session)
    {
        return new ViewSurvey(new ViewCatalog(services, catalogFactory.create(session.getIdentity())), session);
    }
}
