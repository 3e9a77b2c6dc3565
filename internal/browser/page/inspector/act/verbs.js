// What the words on a control say that it does.

/** @param {string} spaced Words, or alternatives of a regular expression. @param {string} [unspaced] */
function wording(spaced, unspaced = "") {
  const alternatives = spaced.trim().replace(/\s*\|\s*/g, "|");
  const words = `(?<![\\p{L}\\p{N}])(?:${alternatives})(?![\\p{L}\\p{N}])`;
  return new RegExp(unspaced ? `${words}|${unspaced}` : words, "iu");
}

/** Even on a link, these are no mere way to another page. */
export const DRASTIC = wording(
  `pay | send | delete | remove | publish | unpublish | unsubscribe | approve | refund | revoke | terminate | deactivate | destroy | erase |
  (?:cancel|close) (?:my |the |your |this )?(?:subscription|order|account|booking|plan|membership|reservation) |
  (?:be)?zahlen | (?:ab)?senden | löschen | entfernen | veröffentlichen | payer | envoyer | supprimer | publier | pagar | enviar | eliminar |
  borrar | excluir | publicar | paga | invia | elimina | pubblica | betalen | verzenden | versturen | verwijderen | publiceren |
  оплатить | отправить | удалить | опубликовать`,
  "支払|送信|削除|公開する|支付|付款|发送|發送|删除|刪除|发布|發布|결제|보내기|삭제|게시",
);

export const COMMITTING = wording(
  `buy | purchase | (?:place|complete|confirm) (?:my |the |your )?(?:order|bid|purchase|payment|booking) | order now | post | tweet | transfer | withdraw |
  donate | subscribe | book | reserve | merge | deploy | reject | trash | resend | archive | discard | ban | sell | upgrade | regenerate | authori[sz]e |
  report (?:spam|abuse) | accept (?:offer|bid|quote) | close (?:issue|ticket|pull request) | leave (?:team|group|organi[sz]ation|workspace) |
  reset password | start (?:my |your )?(?:free )?trial | sign (?:and|&|document|contract|now) |
  kaufen | bestellen | buchen | acheter | commander | comprar | acquista | kopen | купить | заказать`,
  "🗑|購入|注文|投稿|购买|購買|下单|구매|주문",
);

/** In a search or a sign-in, these mean no more than "go". */
export const SUBMITTING = wording(
  `submit | save | confirm | speichern | bestätigen | abschicken | enregistrer | confirmer | valider | soumettre | guardar | salvar | confirmar |
  salva | conferma | opslaan | bevestigen | сохранить | подтвердить`,
  "保存|提交|確定|저장|제출",
);

export const SEARCHING = wording(
  `search | find | filters? | look ?up | sort | suchen? | filtern | rechercher? | filtrer | buscar | filtrar | pesquisar | cerca | zoeken | найти | поиск`,
  "検索|搜索|搜尋|筛选|검색",
);

export const SIGNING_IN = wording(
  `(?:sign|log)[ -]?(?:in|on) | anmelden | einloggen | connexion | se connecter | iniciar sesión | entrar | accedi | inloggen | войти`,
  "ログイン|登录|登入|로그인",
);

export const SIGNING_UP = wording(
  `sign ?up | register | create | join | change | reset | update | save | registrieren`,
);

/** These write what has been typed beside them. With nothing typed, they most often open a form. */
export const FINISHING = wording(`create | update | apply | add | finish | done | comment | reply | invite | share`);

export const AGREEING = wording(
  `yes | ok | okay | continue | proceed | ja | oui | sí | sim | да`,
  "はい|确定|確認|확인",
);

/** Whatever verb it has, such a control leads to a view, a dialog or another page of the same form. */
export const ONLY_SHOWS =
  /(history|details|settings|options|methods?|as pdf|…|\.\.\.)$|^(back|previous|cancel|(next|previous) page|show results|continue with \w+)$/i;

export const CHATTING = wording(`message | chat | reply | ask | say | nachricht | mensaje`, "メッセージ|消息");
