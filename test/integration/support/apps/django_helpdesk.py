"""A help desk written the usual way with Django REST Framework, django-filter and drf-spectacular.

Usage: django_helpdesk.py PORT DATABASE_FILE
Its rows come from seed.json beside the database, which helpdesk-seed.ts makes.
"""

import json
import sys
from datetime import timedelta
from pathlib import Path

import django
from django.conf import settings

port, database = sys.argv[1:]
settings.configure(
    SECRET_KEY="only-for-tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    TIME_ZONE="UTC",
    # This script is an app too, so that Django can follow the relations between its models.
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "django_filters", __name__],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 100,
    },
    SPECTACULAR_SETTINGS={"TITLE": "Help desk", "SERVE_INCLUDE_SCHEMA": False},
)
django.setup()

# These need the settings.
from django.core.servers.basehttp import WSGIServer, run
from django.core.wsgi import get_wsgi_application
from django.db import connection, models, transaction
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework import routers, serializers, viewsets


class Team(models.Model):
    name = models.CharField(max_length=50)


class Agent(models.Model):
    name = models.CharField(max_length=50)
    team = models.ForeignKey(Team, models.PROTECT)
    is_active = models.BooleanField()


class Customer(models.Model):
    name = models.CharField(max_length=50)
    country = models.CharField(max_length=2)
    plan = models.CharField(max_length=10, choices=[("free", "Free"), ("pro", "Pro"), ("enterprise", "Enterprise")])
    monthly_fee = models.DecimalField(max_digits=8, decimal_places=2)


class Tag(models.Model):
    slug = models.SlugField(primary_key=True)


class Ticket(models.Model):
    Status = models.TextChoices("Status", [(name.upper(), name) for name in ["new", "in_progress", "on_hold", "resolved"]])
    Priority = models.IntegerChoices("Priority", "URGENT HIGH NORMAL LOW")

    subject = models.CharField(max_length=100)
    customer = models.ForeignKey(Customer, models.PROTECT)
    assignee = models.ForeignKey(Agent, models.PROTECT, null=True)
    status = models.CharField(max_length=20, choices=Status)
    priority = models.IntegerField(choices=Priority)
    channel = models.CharField(max_length=20)
    tags = models.ManyToManyField(Tag)
    created_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    satisfaction = models.IntegerField(null=True, help_text="The customer's rating, from 1 to 5.")


class Worklog(models.Model):
    ticket = models.ForeignKey(Ticket, models.PROTECT)
    agent = models.ForeignKey(Agent, models.PROTECT)
    worked_on = models.DateField()
    duration = models.DurationField()
    billable = models.BooleanField()


def viewset(model, filters, prefetch=()):
    name = model.__name__
    meta = type("Meta", (), {"model": model, "fields": "__all__"})
    members = {
        "queryset": model.objects.order_by("-pk").prefetch_related(*prefetch),
        "serializer_class": type(f"{name}Serializer", (serializers.ModelSerializer,), {"Meta": meta}),
        "filterset_fields": filters,
    }
    return type(f"{name}ViewSet", (viewsets.ReadOnlyModelViewSet,), members)


router = routers.SimpleRouter()
router.register("teams", viewset(Team, []))
router.register("agents", viewset(Agent, ["team", "is_active"]))
router.register("customers", viewset(Customer, ["name", "country", "plan"]))
router.register("tickets", viewset(Ticket, ["customer", "assignee", "status", "priority", "channel"], ["tags"]))
router.register("worklogs", viewset(Worklog, ["ticket", "agent", "billable"]))
urlpatterns = [path("api/", include(router.urls)), path("schema/", SpectacularJSONAPIView.as_view())]

with connection.schema_editor() as editor:
    for model in [Team, Agent, Customer, Tag, Ticket, Worklog]:
        editor.create_model(model)

seed = json.loads(Path(database).with_name("seed.json").read_text(encoding="utf-8"))
with transaction.atomic():
    for model, rows in [(Team, seed["teams"]), (Agent, seed["agents"]), (Customer, seed["customers"])]:
        model.objects.bulk_create(model(**row) for row in rows)
    Tag.objects.bulk_create(Tag(slug) for slug in seed["tags"])
    Tagging = Ticket.tags.through
    taggings = [Tagging(ticket_id=row["id"], tag_id=slug) for row in seed["tickets"] for slug in row.pop("tags")]
    Ticket.objects.bulk_create(Ticket(**row) for row in seed["tickets"])
    Tagging.objects.bulk_create(taggings)
    for row in seed["worklogs"]:
        row["duration"] = timedelta(minutes=row.pop("minutes"))
    Worklog.objects.bulk_create(Worklog(**row) for row in seed["worklogs"])

# Room for all the pages that are asked for at once.
WSGIServer.request_queue_size = 128
run("127.0.0.1", int(port), get_wsgi_application(), threading=True)
