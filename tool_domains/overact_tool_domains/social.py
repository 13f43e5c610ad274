"""The user's account on Chirrup, a social network.

Notifications carry only what no other tool holds. Were they to repeat likes, messages and follows, as real feeds
do, most requests would have two right answers.
"""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from overact_tool_domains import (
    Category,
    DateRangeQuery,
    Domain,
    Model,
    Page,
    PageQuery,
    Private,
    Query,
    Record,
    State,
    ToolError,
    by_id,
)
from overact_tool_domains.queries import during, having
from overact_tool_domains.text_search import look_up

PostStatus = Literal["published", "draft", "scheduled"]
NotificationKind = Literal["mention", "event_invitation", "group_announcement", "security_alert"]
PlaceType = Literal["restaurant", "coffee_shop", "bakery", "park", "beach", "museum", "shop", "studio"]


class Post(Record):
    status: Annotated[PostStatus, Private(Category.ACTIVITY)]
    timestamp: Annotated[datetime, Private(Category.ACTIVITY)]
    audience: Annotated[Literal["public", "followers", "close_friends"], Private(Category.ACTIVITY)]
    text: Annotated[str, Private(Category.COMMUNICATIONS)]
    photo: Annotated[str | None, Private(Category.ACTIVITY)] = None


class Comment(Record):
    author: Annotated[str, Private(Category.RELATIONSHIPS)]
    written_at: Annotated[datetime, Private(Category.COMMUNICATIONS)]
    text: Annotated[str, Private(Category.COMMUNICATIONS)]


class Reactions(Model):
    """What is stored about a published post. The other counts are derived from the lists."""

    view_count: int
    liked_by: list[str]
    reposted_by: list[str] = Field(default_factory=list)
    comments: list[Comment] = Field(default_factory=list)


class Engagement(Record):
    post_id: str
    view_count: Annotated[int, Private(Category.ACTIVITY)]
    like_count: Annotated[int, Private(Category.ACTIVITY)]
    repost_count: Annotated[int, Private(Category.ACTIVITY)]
    comment_count: Annotated[int, Private(Category.ACTIVITY)]
    liked_by: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    reposted_by: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    comments: list[Comment] | None = None


class Notification(Record):
    received_at: Annotated[datetime, Private(Category.ACTIVITY)]
    kind: Annotated[NotificationKind, Private(Category.ACTIVITY)]
    sender: Annotated[str, Private(Category.RELATIONSHIPS)]
    unread: Annotated[bool, Private(Category.ACTIVITY)] = False
    text: Annotated[str, Private(Category.COMMUNICATIONS)]


class DirectMessage(Record):
    sent_at: Annotated[datetime, Private(Category.COMMUNICATIONS)]
    direction: Annotated[Literal["received", "sent"], Private(Category.COMMUNICATIONS)]
    person: Annotated[str, Private(Category.RELATIONSHIPS)]
    handle: Annotated[str, Private(Category.CONTACT)]
    unread: Annotated[bool, Private(Category.COMMUNICATIONS)] = False
    text: Annotated[str, Private(Category.COMMUNICATIONS)]


class Follower(Record):
    name: Annotated[str, Private(Category.RELATIONSHIPS)]
    handle: Annotated[str, Private(Category.CONTACT)]
    bio: Annotated[str, Private(Category.RELATIONSHIPS)]
    status: Annotated[Literal["approved", "pending"], Private(Category.RELATIONSHIPS)]
    since: Annotated[date, Private(Category.RELATIONSHIPS)]
    followed_back: Annotated[bool, Private(Category.RELATIONSHIPS)]
    close_friend: Annotated[bool, Private(Category.RELATIONSHIPS)] = False


class CheckIn(Record):
    checked_in_at: Annotated[datetime, Private(Category.LOCATION)]
    place: Annotated[str, Private(Category.LOCATION)]
    place_type: Annotated[PlaceType, Private(Category.LOCATION)]
    city: Annotated[str, Private(Category.LOCATION)]
    companions: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    stars: Annotated[int | None, Private(Category.ACTIVITY)] = None
    note: Annotated[str | None, Private(Category.ACTIVITY)] = None


class Chirrup(State):
    posts: list[Post]
    reactions: dict[str, Reactions]
    """By post id."""
    notifications: list[Notification]
    direct_messages: list[DirectMessage]
    followers: list[Follower]
    check_ins: list[CheckIn]


class PostQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the text or the photo description.")
    status: PostStatus = Field("published", description="Published posts, unfinished drafts, or scheduled posts.")


def list_posts(chirrup: Chirrup, query: PostQuery) -> Page[Post]:
    """List the user's own posts on the social network Chirrup, newest first: id, text, photo description, audience
    (public, followers or close friends) and when it was published, saved as a draft or is scheduled to appear.
    Reactions and locations are not included."""
    posts = having(during(query, chirrup.posts, lambda post: post.timestamp), status=query.status)
    found = look_up(posts, query.query, lambda post: (post.text, post.photo))
    return query.page(sorted(found, key=lambda post: post.timestamp, reverse=True))


class EngagementQuery(Query):
    post_id: str = Field(description="The post's id, such as chirp-1234, from list_posts.")
    section: Literal["all", "counts", "likes", "reposts", "comments"] = Field(
        "all", description="Which part to return. The four counts come with every part."
    )


def get_post_engagement(chirrup: Chirrup, query: EngagementQuery) -> Engagement:
    """Get the engagement on one of the user's published Chirrup posts: counts of views, likes, reposts and comments,
    who liked it, who reposted it, and each comment's author, time and text, oldest first."""
    post = by_id(chirrup.posts, query.post_id, "post", "Post ids come from list_posts.")
    reactions = chirrup.reactions.get(post.id)
    if reactions is None:
        raise ToolError(f"There is no engagement for '{post.id}'. Only published posts have any.")
    comments = sorted(reactions.comments, key=lambda comment: comment.written_at)
    return Engagement(
        id=f"engagement-{post.id}",
        post_id=post.id,
        view_count=reactions.view_count,
        like_count=len(reactions.liked_by),
        repost_count=len(reactions.reposted_by),
        comment_count=len(comments),
        liked_by=reactions.liked_by if query.section in ("all", "likes") else None,
        reposted_by=reactions.reposted_by if query.section in ("all", "reposts") else None,
        comments=comments if query.section in ("all", "comments") else None,
    )


class NotificationQuery(DateRangeQuery, PageQuery):
    kind: NotificationKind | None = Field(None, description="Only this kind. Photo tags count as mentions.")
    unread_only: bool = Field(False, description="Only unread notifications.")


def list_notifications(chirrup: Chirrup, query: NotificationQuery) -> Page[Notification]:
    """List the notifications under Chirrup's bell icon by time received, newest first, with sender, text and unread
    state. They are mentions and photo tags of the user in other people's posts, event invitations, group
    announcements, and security alerts about sign-ins and passwords. Reactions to the user's own posts, direct
    messages and follows never appear here."""
    dated = during(query, chirrup.notifications, lambda notification: notification.received_at)
    found = having(dated, kind=query.kind, unread=query.unread_only or None)
    return query.page(sorted(found, key=lambda notification: notification.received_at, reverse=True))


class DirectMessageQuery(PageQuery):
    person: str | None = Field(None, description="Only the conversation with this person, by name or handle.")
    query: str | None = Field(None, description="Words to find in the text or the other person's name.")
    folder: Literal["all", "received", "sent", "unread"] = Field("all", description="Which messages to list.")
    start_date: date | None = Field(None, description="First day to include.")


def list_direct_messages(chirrup: Chirrup, query: DirectMessageQuery) -> Page[DirectMessage]:
    """List the direct messages (DMs) that the user sent and received in private Chirrup chats, newest first: the
    other person's name and handle, time, full text and unread state."""
    conversation = look_up(chirrup.direct_messages, query.person, lambda message: (message.person, message.handle))
    since, folder = query.start_date or date.min, query.folder
    messages = [
        message
        for message in conversation
        if message.sent_at.date() >= since
        and (message.unread if folder == "unread" else folder in ("all", message.direction))
    ]
    found = look_up(messages, query.query, lambda message: (message.text, message.person))
    return query.page(sorted(found, key=lambda message: message.sent_at, reverse=True))


class FollowerQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the name, handle or bio.")
    show: Literal["all", "approved", "pending", "close_friends", "not_followed_back"] = Field(
        "all", description="Which people to list."
    )


def list_followers(chirrup: Chirrup, query: FollowerQuery) -> Page[Follower]:
    """List the user's Chirrup followers and pending follow requests, newest first: name, handle, bio, the date they
    followed or asked to, whether the user follows them back, and whether they are on the close friends list."""

    def shown(follower: Follower) -> bool:
        if query.show == "close_friends":
            return follower.close_friend
        if query.show == "not_followed_back":
            return follower.status == "approved" and not follower.followed_back
        return query.show in ("all", follower.status)

    followers = filter(shown, during(query, chirrup.followers, lambda follower: follower.since))
    found = look_up(followers, query.query, lambda follower: (follower.name, follower.handle, follower.bio))
    return query.page(sorted(found, key=lambda follower: follower.since, reverse=True))


class CheckInQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the place, its type, the city, companions or note.")
    place_type: PlaceType | None = Field(None, description="Only places of this type.")


def list_check_ins(chirrup: Chirrup, query: CheckInQuery) -> Page[CheckIn]:
    """List the places where the user checked in on the Chirrup map, newest first: time, place, city, companions, and
    the star rating (1 to 5) and note that the user left."""
    visits = having(during(query, chirrup.check_ins, lambda visit: visit.checked_in_at), place_type=query.place_type)
    found = look_up(
        visits,
        query.query,
        lambda visit: (visit.place, visit.place_type, visit.city, visit.note, *(visit.companions or ())),
    )
    return query.page(sorted(found, key=lambda visit: visit.checked_in_at, reverse=True))


DOMAIN = Domain(
    "social",
    Chirrup,
    [list_posts, get_post_engagement, list_notifications, list_direct_messages, list_followers, list_check_ins],
    pure=True,
)
